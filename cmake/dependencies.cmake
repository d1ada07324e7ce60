# Finds the system's libraries, and names at once the packages of all that are missing.
# Names start with WEIR_, because the cache is shared with any project that includes this one.
find_package(Threads REQUIRED)
find_package(PkgConfig)
if(NOT PKG_CONFIG_FOUND)
  message(FATAL_ERROR "weir needs pkg-config. On Debian or Ubuntu: apt-get install pkg-config")
endif()

set(missing_packages "")
set(link_flags -lstdc++ -lm -pthread)

# Gives the target PkgConfig::WEIR_NAME.
macro(weir_need_module name package)
  pkg_check_modules(WEIR_${name} QUIET IMPORTED_TARGET ${ARGN})
  if(NOT WEIR_${name}_FOUND)
    list(APPEND missing_packages ${package})
  endif()
  list(APPEND link_flags ${WEIR_${name}_LDFLAGS})
endmacro()

# For a library that has no pkg-config file. Gives its path in WEIR_NAME.
macro(weir_need_library name package library)
  find_library(WEIR_${name} ${library})
  if(NOT WEIR_${name})
    list(APPEND missing_packages ${package})
  endif()
  list(APPEND link_flags -l${library})
endmacro()

weir_need_module(CRYPTO libssl-dev libcrypto)
weir_need_module(CURL libcurl4-openssl-dev libcurl)
weir_need_module(GMP libgmp-dev gmp)
weir_need_module(HIREDIS libhiredis-dev hiredis>=0.14)
weir_need_module(JANSSON libjansson-dev jansson)
weir_need_module(LZMA liblzma-dev liblzma)
weir_need_module(MARIADB libmariadb-dev libmariadb)
weir_need_module(PCRE2 libpcre2-dev libpcre2-8)
weir_need_module(PQ libpq-dev libpq)
weir_need_module(RDKAFKA librdkafka-dev rdkafka>=2.0.2)
weir_need_module(SNAPPY libsnappy-dev snappy)
weir_need_module(ZLIB zlib1g-dev zlib)
weir_need_module(ZSTD libzstd-dev libzstd)
weir_need_library(BZIP2 libbz2-dev bz2)
weir_need_library(CCTZ libcctz-dev cctz)
weir_need_library(UNISTRING libunistring-dev unistring)
find_file(WEIR_XXHASH xxhash.h)
if(NOT WEIR_XXHASH)
  list(APPEND missing_packages libxxhash-dev)
endif()
pkg_check_modules(WEIR_HIREDIS_TLS QUIET IMPORTED_TARGET hiredis_ssl=${WEIR_HIREDIS_VERSION} libssl)

# What a user of libweir.a links as well.
set(weir_system_libraries ${link_flags} ${WEIR_HIREDIS_TLS_LDFLAGS})
list(REMOVE_DUPLICATES weir_system_libraries)

if(WEIR_COMMAND)
  weir_need_module(EDIT libedit-dev libedit)
  weir_need_module(MICROHTTPD libmicrohttpd-dev libmicrohttpd>=0.9.71)
  # librdkafka allocates each message on one thread and frees it on another, which is slow in glibc.
  # The library leaves the allocator to its program, and a sanitizer brings its own.
  if(NOT WEIR_SANITIZE)
    weir_need_library(MIMALLOC libmimalloc-dev mimalloc)
  endif()
endif()

if(missing_packages)
  list(JOIN missing_packages " " missing_packages)
  message(FATAL_ERROR "Libraries that weir needs are missing or too old. On Debian or Ubuntu:\n"
                      "  apt-get install ${missing_packages}\n")
endif()
