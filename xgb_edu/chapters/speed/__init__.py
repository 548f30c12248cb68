"""Fast split search: presorting, threads, histograms and column sampling."""
