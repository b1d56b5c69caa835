stages: [ssd, ssdir]
