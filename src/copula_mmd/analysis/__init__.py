"""One data set at a time: fit it, choose its family, find its outliers, show and save it all."""
