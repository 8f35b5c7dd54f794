"""The nightly run, in systemd or cron."""
