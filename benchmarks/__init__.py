"""A regular package, since the `benchmarks` that some dependencies install would shadow a namespace package."""
