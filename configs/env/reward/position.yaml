# Equation 2.25
defaults: [_constants, _self_]
name: position
