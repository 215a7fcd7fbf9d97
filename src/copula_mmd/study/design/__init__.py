"""What a study is made of: cells, procedures, jobs and the columns that describe them."""
