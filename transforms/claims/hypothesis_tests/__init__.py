"""Where a claim is tested: `stances` for a like or a dislike, and `trait_test` for a habit or a motive."""
