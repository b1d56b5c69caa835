# Equation 2.29
defaults: [_constants, _self_]
name: complex
