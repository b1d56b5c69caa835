stages: [ssd]
