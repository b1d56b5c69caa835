device: auto  # cpu, cuda, cuda:N, or auto: a GPU when there is one
ray_address: null  # an existing cluster, as HOST:PORT
worker_timeout: 120  # seconds of silence before a worker is replaced
worker_restarts: 20  # in a whole run
