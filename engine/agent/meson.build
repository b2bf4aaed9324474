agent = declare_dependency(
  link_with: static_library('agent', 'launcher.c', 'link.c', 'remains.c',
    dependencies: [store, jansson]),
  dependencies: [store, jansson])
