"""The MMD criterion: its tables, its closed form, its solvers and the embeddings behind it."""
