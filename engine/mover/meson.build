calling = declare_dependency(
  link_with: static_library('calling',
    'mover.c', 'request.c', 'step.c', 'strays.c', 'transcript.c', 'worker.c', 'workers.c',
    dependencies: [agent, format, slots]),
  dependencies: [agent, format, slots])
