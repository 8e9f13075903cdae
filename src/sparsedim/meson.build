subdir('_kernels')
subdir('_capi')

py.install_sources(
  '__init__.py',
  '__main__.py',
  'capi.pxd',
  'plot.py',
  'py.typed',
  subdir: 'sparsedim',
)
foreach package : ['_runtime', 'analysis', 'bases', 'coding', 'dask', 'expansion', 'image', 'include', 'learning', 'sensing', 'sklearn']
  install_subdir(package, install_dir: py.get_install_dir() / 'sparsedim', exclude_directories: '__pycache__')
endforeach
