#!/bin/sh
# Installs the Debian or Ubuntu packages that are missing for each purpose that is named.
set -eu

packages_for() {
    case $1 in
    build)
        echo build-essential cmake ninja-build pkg-config python3
        echo libtiff-dev libpng-dev libjpeg-dev zlib1g-dev libjansson-dev libcmocka-dev
        echo libexpat1-dev libsnappy-dev libminizip-dev libmicrohttpd-dev
        ;;
    imagej) echo default-jdk-headless libij-java libimglib2-java ;;
    test)
        echo python3-opencv python3-pytest python3-numpy python3-scipy python3-pil python3-tifffile
        echo ffmpeg ocl-icd-libopencl1 pocl-opencl-icd libij-java default-jdk-headless
        echo python3-distributed python3-pandas python3-pip python3-venv
        echo python3-h5py hdf5-tools python3-zarr python3-xarray python3-tqdm
        echo netcdf-bin python3-netcdf4 libcairo2
        echo default-jre fonts-dejavu-core xauth xvfb
        # Ubuntu has it only as a snap, and a name that apt lacks would fail the whole list.
        if grep -qs '^ID.*ubuntu' /etc/os-release; then
            command -v chromium >/dev/null ||
                echo "Ubuntu has no package of Chromium, so the browser tests are skipped." >&2
        else
            echo chromium
        fi
        echo apitrace libegl1 libegl-mesa0 libgl1 libgles2 libgl1-mesa-dri
        ;;
    bench)
        echo apitrace libegl1 libegl-mesa0 libgl1 libgles2 libgl1-mesa-dri
        echo python3-venv python3-numpy python3-scipy python3-pil python3-tifffile
        echo python3-distributed python3-opencv libdlib-dev libij-java default-jdk-headless
        ;;
    lint) echo clang-tidy shellcheck eslint node-typescript oclgrind python3-venv mingw-w64-x86-64-dev ;;
    arm) echo gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user ;;
    windows)
        echo gcc-mingw-w64-x86-64-win32 g++-mingw-w64-x86-64-win32 libz-mingw-w64-dev nasm
        echo wine wine64 python3-venv
        ;;
    rusticl) echo mesa-opencl-icd ocl-icd-libopencl1 ;;
    *)
        echo "usage: $0 build|imagej|test|bench|lint|rusticl|arm|windows..." >&2
        exit 2
        ;;
    esac
}

is_present() {
    case $1 in
    # A copy from elsewhere serves as well.
    cmake | pkg-config | ffmpeg | chromium | shellcheck) command -v "$1" >/dev/null ;;
    ninja-build) command -v ninja >/dev/null ;;
    *) [ "$(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | sort -u)" = installed ] ;;
    esac
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

install_packages() {
    as_root apt-get update -qq || echo "Some package lists could not be updated." >&2
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "$@"
}

wanted=
for purpose in "$@"; do
    packages=$(packages_for "$purpose")
    wanted="$wanted $(echo "$packages" | tr '\n' ' ')"
done

if ! command -v apt-get >/dev/null; then
    echo "This system has no apt. Cornu needs its equivalents of:$wanted" >&2
    exit 0
fi

set --
for package in $wanted; do
    is_present "$package" || set -- "$@" "$package"
done
[ $# -gt 0 ] || exit 0

echo "Installing what is missing: $*" >&2
# They may exist outside apt, as on a cluster; the build says so if they do not.
install_packages "$@" ||
    echo "Could not install them; going on without. An administrator can run: apt-get install $*" >&2
