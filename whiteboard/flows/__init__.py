"""Plans that join analysts and the committee, and the handlers of their cards."""
