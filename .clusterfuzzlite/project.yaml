language: c++
base_os_version: ubuntu-24-04 # As in the Dockerfile. The default image has a Boost that libc++ rejects.
