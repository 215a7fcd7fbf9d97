// Undoes packing.py.

export async function unpack(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** The head, in which each of `tables` has become a Map from a column's name to its numbers. */
export async function unpackTables(text) {
  const bytes = await unpack(text);
  let start = bytes.indexOf("\n".charCodeAt(0)) + 1;
  const head = JSON.parse(new TextDecoder().decode(bytes.subarray(0, start)));
  for (const [name, { columns, length }] of Object.entries(head.tables)) {
    head.tables[name] = new Map();
    for (const column of columns) {
      head.tables[name].set(column, floats(bytes.subarray(start), length));
      start += 4 * length;
    }
  }
  return head;
}

function floats(planes, length) {
  const bytes = new Uint8Array(4 * length);
  for (let plane = 0; plane < 4; plane++) {
    for (let row = 0; row < length; row++) bytes[4 * row + plane] = planes[plane * length + row];
  }
  return new Float32Array(bytes.buffer);
}
