#!/bin/sh
# Fills a folder with the libraries that a cross build needs: sysroot.sh arm|windows FOLDER
# They come from this system's Debian point release, through an apt of their own that changes nothing else.
set -eu
cmake_files=$(cd "$(dirname "$0")/../cmake" && pwd)
platform=$1
mkdir -p "$2"
root=$(cd "$2" && pwd)
recipe=$(cksum <"$0")
[ "$(cat "$root/recipe" 2>/dev/null)" != "$recipe" ] || exit 0
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

own_apt() {
    apt-get -qq -o Dir::State="$work" -o Dir::State::status="$work/status" -o Dir::Cache="$work" \
        -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts="$work/none" \
        -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)" \
        -o Acquire::Languages=none "$@"
}

# list_packages deb|deb-src
list_packages() {
    mkdir -p lists/partial archives/partial none
    touch status
    apt-get indextargets --format "$1 \$(REPO_URI) \$(RELEASE) main" 'Label: Debian' |
        sort -u >sources.list
    own_apt update
}

fill_for_arm() {
    list_packages deb
    own_apt install --download-only --no-install-recommends -y libtiff-dev libpng-dev libjpeg-dev \
        libjansson-dev libexpat1-dev libsnappy-dev libminizip-dev libcmocka-dev
    for package in archives/*.deb; do
        dpkg-deb --extract "$package" "$root"
    done
    find "$root" -lname '/*' | while read -r link; do
        ln -sfn "$root$(readlink "$link")" "$link"
    done
}

# unpack PACKAGE: with Debian's patches, into a folder of that name.
unpack() {
    own_apt source --download-only "$1"
    dpkg-source -q --no-check --extract "$1"_*.dsc "$1" >/dev/null
}

# build FOLDER OPTION...
build() {
    folder=$1
    shift
    cmake -S "$folder" -B "$folder/made" -G Ninja --toolchain "$cmake_files/windows.cmake" -Wno-dev \
        -DCORNU_SYSROOT="$root" -DCMAKE_INSTALL_PREFIX="$root" -DCMAKE_INSTALL_LIBDIR:PATH=lib \
        -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_FLAGS_RELEASE='-O2 -DNDEBUG -w' \
        -DBUILD_SHARED_LIBS=OFF "$@"
    cmake --build "$folder/made" --target install
}

# Debian has no Windows builds of these, apart from zlib.
fill_for_windows() {
    list_packages deb-src
    mkdir -p "$root/include" "$root/lib/pkgconfig" "$root/licences"
    for package in libpng1.6 libjpeg-turbo tiff expat jansson snappy minizip cmocka \
        libmicrohttpd; do
        unpack "$package"
        cp "$package/debian/copyright" "$root/licences/$package.txt"
    done
    cp /usr/share/doc/libz-mingw-w64-dev/copyright "$root/licences/zlib.txt"
    cp /usr/share/doc/mingw-w64-common/copyright "$root/licences/mingw-w64.txt"
    cp /usr/x86_64-w64-mingw32/include/zconf.h /usr/x86_64-w64-mingw32/include/zlib.h "$root/include"
    cp /usr/x86_64-w64-mingw32/lib/libz.a "$root/lib"
    cp /usr/x86_64-w64-mingw32/lib/pkgconfig/zlib.pc "$root/lib/pkgconfig"
    build libpng1.6 -DPNG_SHARED=OFF -DPNG_TESTS=OFF -DPNG_EXECUTABLES=OFF
    build libjpeg-turbo -DENABLE_SHARED=OFF -DWITH_TURBOJPEG=OFF
    build tiff -Dtiff-tools=OFF -Dtiff-tests=OFF -Dtiff-contrib=OFF -Dtiff-docs=OFF -Dcxx=OFF
    # Debian's patches compare these with 1, as its own way of building defines them.
    sed -i -E 's/^#cmakedefine (XML_DTD|XML_GE)$/& 1/' expat/expat/expat_config.h.cmake
    build expat/expat -DEXPAT_BUILD_TOOLS=OFF -DEXPAT_BUILD_EXAMPLES=OFF -DEXPAT_BUILD_TESTS=OFF \
        -DEXPAT_BUILD_DOCS=OFF
    build jansson -DJANSSON_BUILD_DOCS=OFF -DJANSSON_EXAMPLES=OFF -DJANSSON_WITHOUT_TESTS=ON
    # With Debian's patches, this makes the static library too, and OFF fails.
    build snappy -DSNAPPY_BUILD_TESTS=OFF -DSNAPPY_BUILD_BENCHMARKS=OFF -DBUILD_SHARED_LIBS=ON
    printf 'Name: snappy\nDescription:\nVersion: 1\nLibs: -lsnappy\n' >"$root/lib/pkgconfig/snappy.pc"
    mkdir -p "$root/include/minizip"
    cp minizip/zip.h minizip/ioapi.h "$root/include/minizip"
    x86_64-w64-mingw32-gcc-win32 -O2 -w -DNOCRYPT -c minizip/zip.c minizip/ioapi.c
    x86_64-w64-mingw32-ar rcs "$root/lib/libminizip.a" zip.o ioapi.o
    build cmocka -DWITH_EXAMPLES=OFF -DWITH_STATIC_LIB=ON
    mv "$root/lib/libcmocka-static.a" "$root/lib/libcmocka.a"
    rm "$root"/lib/*.dll.a
    # It is under the LGPL, so it stays a library of its own, and its source goes with it.
    tar -caf "$root/licences/libmicrohttpd-source.tar.xz" libmicrohttpd
    cp /usr/share/common-licenses/LGPL-2.1 "$root/licences/libmicrohttpd-LGPL.txt"
    cd libmicrohttpd
    ./configure --host=x86_64-w64-mingw32 --prefix="$root" --disable-static --disable-https \
        --disable-doc --disable-examples --disable-curl --disable-bauth --disable-dauth \
        --disable-postprocessor --disable-httpupgrade CFLAGS=-O1
    make install
}

echo "Making the libraries for $platform in $root" >&2
"fill_for_$platform" >"$root/log"
echo "$recipe" >"$root/recipe"
