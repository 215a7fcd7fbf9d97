# Serves the functions of one R file to Python. rfile.py starts it, and describes the messages.
# Usage: Rscript driver.R REQUESTS REPLIES, which are the paths of two pipes.

# Below the base package, so that no name in the user's file can replace one that is used here.
local(envir = new.env(parent = baseenv()), {
  pipes <- commandArgs(trailingOnly = TRUE)
  kinds <- c("null", "number", "logical", "text", "list")
  options(warn = 1, keep.source = TRUE)

  integers <- function(...) writeBin(as.integer(c(...)), raw())

  encode <- function(x) {
    header <- function(kind, shape) integers(match(kind, kinds) - 1, length(shape), shape)
    shape <- if (!is.null(dim(x))) dim(x) else if (length(x) != 1) length(x)
    if (is.null(x)) {
      header("null", NULL)
    } else if (is.list(x)) {
      c(header("list", length(x)), unlist(lapply(x, encode), use.names = FALSE))
    } else if (is.character(x)) {
      bytes <- charToRaw(if (validUTF8(x)) x else enc2utf8(x))
      c(header("text", length(bytes)), bytes)
    } else {
      kind <- if (is.logical(x) && !anyNA(x)) "logical" else "number"
      c(header(kind, shape), writeBin(replace(as.double(x), is.na(x), NaN), raw()))
    }
  }

  decode <- function(pipe) {
    header <- readBin(pipe, "integer", 2)
    if (length(header) < 2) quit(save = "no") # Python has finished.
    kind <- kinds[header[1] + 1]
    shape <- readBin(pipe, "integer", header[2])
    if (kind == "null") return(NULL)
    if (kind == "list") return(lapply(seq_len(shape), function(i) decode(pipe)))
    if (kind == "text") return(rawToChar(readBin(pipe, "raw", shape)))
    x <- readBin(pipe, "double", prod(shape))
    if (kind == "logical") x <- x != 0
    if (length(shape) > 1) array(x, shape) else x
  }

  # A pipe is open for one message only, since the user's code may close all connections.
  untraced_file <- file
  through <- function(path, mode, action) {
    pipe <- untraced_file(path, mode, raw = TRUE)
    on.exit(close(pipe))
    action(pipe)
  }

  # source(), read.csv(), readRDS() and their like all open one of these two connections.
  opened <- list()
  note <- function(path, mode) {
    if (!is.character(path) || !nzchar(path[1])) return()
    path <- path.expand(path[1])
    if (!startsWith(path, "/")) path <- file.path(getwd(), path)
    opened[[length(opened) + 1]] <<- list(path, grepl("^[wa]", mode[1]))
  }
  for (opener in c("file", "gzfile")) {
    tracer <- bquote(.(note)(description, open))
    suppressMessages(trace(opener, tracer, print = FALSE, where = baseenv()))
  }

  # Each call starts from the directory and the kind of generator that loading left.
  directory <- generator <- NULL

  load_file <- function(path) {
    set.seed(0)
    eval(parse(path, keep.source = TRUE, encoding = "UTF-8"), globalenv())
    directory <<- getwd()
    generator <<- RNGkind()
    functions <- Filter(is.function, as.list(globalenv(), sorted = TRUE))
    arguments <- lapply(functions, function(f) {
      own <- formals(args(f))
      is_required <- vapply(own, identical, NA, quote(expr = ))
      Map(list, names(own), is_required)
    })
    list(as.list(names(functions)), arguments)
  }

  call_function <- function(name, seed, labels, values) {
    setwd(directory)
    set.seed(seed, generator[1], generator[2], generator[3])
    labels <- as.character(labels)
    own <- names(formals(args(get(name, globalenv()))))
    dotted <- match(labels, chartr(".", "_", own)) # The param max_iter is the argument max.iter.
    names(values) <- ifelse(labels %in% own | is.na(dotted), labels, own[dotted])
    # The call names its arguments' places, so that a warning does not print all the data.
    places <- lapply(seq_along(values), function(i) bquote(.arguments[[.(i)]]))
    names(places) <- names(values)
    call <- as.call(c(as.name(name), places))
    result(eval(call, list(.arguments = values), globalenv()), name)
  }

  # The keys and the values of a named result, or NULL and the one value.
  result <- function(x, name) {
    checked <- function(value, what) {
      if (is.null(value) || is.numeric(value) || is.logical(value)) return(value)
      if (is.character(value) && length(value) == 1) return(value)
      stop(name, " returned ", what, " of class ", class(value)[1], ", not numbers", call. = FALSE)
    }
    if (is.data.frame(x) && nrow(x) != 1) x <- as.matrix(x)
    keys <- names(x)
    if (is.null(keys)) return(list(NULL, checked(x, "a value without names")))
    if (anyNA(keys) || !all(nzchar(keys)) || anyDuplicated(keys)) {
      stop(name, " must give each part of its result a name of its own", call. = FALSE)
    }
    list(as.list(keys), Map(checked, as.list(x), keys))
  }

  # The file and line of the innermost call that the user wrote.
  place <- function(calls) {
    for (line in rev(lapply(calls, attr, "srcref"))) {
      path <- attr(line, "srcfile")$filename
      if (!is.null(path) && file.exists(path)) return(sprintf(" (%s, line %d)", path, line[1]))
    }
    ""
  }

  actions <- list(load = load_file, call = call_function)
  repeat {
    request <- through(pipes[1], "rb", decode)
    where <- ""
    outcome <- tryCatch(
      withCallingHandlers(
        list(NULL, do.call(actions[[request[[1]]]], request[-1])),
        error = function(error) where <<- place(sys.calls())
      ),
      error = function(error) list(paste0(toString(conditionMessage(error)), where), NULL)
    )
    reply <- encode(c(outcome, list(unique(opened))))
    opened <- list()
    through(pipes[2], "wb", function(pipe) writeBin(c(integers(length(reply)), reply), pipe))
  }
})
