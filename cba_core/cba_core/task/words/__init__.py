"""Says an expression in words. Every rule on a screen, learned or stated, is worded here."""
