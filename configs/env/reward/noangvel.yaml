# Equation 2.27
defaults: [_constants, _self_]
name: noangvel
