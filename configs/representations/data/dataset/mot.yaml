# MOTChallenge sequences at data=.
name: mot
