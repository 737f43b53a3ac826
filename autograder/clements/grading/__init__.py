"""Grade a class: prepare the job, spread it over workers, and store what comes back."""
