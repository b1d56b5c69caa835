"""The Unity back end: one player for each env, over either ML-Agents protocol. See docs/unity.md."""
