subdir('_kernels')

py.install_sources('__init__.py', 'py.typed', subdir: 'sparsedim')
foreach package : ['_runtime', 'analysis', 'bases', 'coding', 'expansion', 'image', 'learning', 'sensing']
  install_subdir(package, install_dir: py.get_install_dir() / 'sparsedim', exclude_directories: '__pycache__')
endforeach
