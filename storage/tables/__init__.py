"""SQLModel tables, one module per area. Each change needs a migration in `storage/migrations`."""
