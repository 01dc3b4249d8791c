UPDATE answers SET must_not_use = must_say;
