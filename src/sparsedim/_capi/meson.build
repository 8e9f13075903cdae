py.install_sources('__init__.py', subdir: 'sparsedim/_capi')
foreach module : ['coders', 'dictionaries', 'layers', 'table']
  py.extension_module(
    module,
    module + '.pyx',
    include_directories: [primitives_headers, include_directories('../include')],
    subdir: 'sparsedim/_capi',
    kwargs: extension_options,
  )
endforeach
