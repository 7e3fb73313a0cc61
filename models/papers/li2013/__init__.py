"""Li, Song and Gong's own parts for a `Recogniser`, as their paper of 2013 describes them."""
