"""The models that compete. Each learns all of its preprocessing from the rows it is fitted to."""
