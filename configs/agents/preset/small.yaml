# Sizes that learn on two CPU cores in minutes. The vision and algo options pick from these.
detector: ${pool_or_field:pretrained,pretrained-field}  # the second for a field task, or for natural water
image_size: [64, 64]  # for vision=conv
layers: ${if:${teacher},[128,128],[64,64]}
map_layers: ${preset.layers}
map_vision_layers: [64]
conv_layers: [64, 64]
conv_vision_layers: [64]
