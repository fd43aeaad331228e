"""A PDF as a person sees it. `reading` has the steps in order."""
