# Equation 2.26
defaults: [_constants, _self_]
name: velocity
