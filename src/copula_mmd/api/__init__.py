"""What `import copula_mmd` offers for one data set: fit it, choose its family, save the result."""
