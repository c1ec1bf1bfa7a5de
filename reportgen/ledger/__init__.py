"""The SQLite record of a study's runs, deliveries and slots. Cheap to import."""
