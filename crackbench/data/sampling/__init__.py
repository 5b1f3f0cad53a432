"""Training crops, and the decoded tiles that they are cut from."""
