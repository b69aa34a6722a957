"""The ICA experiment of Calhoun, Adali and Pearlson: simulate fMRI data, unmix it, score the result."""
