#!/bin/sh
# Packs two finished builds: pack.sh LINUX_BUILD WINDOWS_BUILD FOLDER
# The folder gets a wheel for each system, a zip for Windows, and an ImageJ jar for both.
set -eu
linux=$(realpath "$1") windows=$(realpath "$2")
mkdir -p "$3"
target=$(realpath "$3")
cd "$(dirname "$0")/.."
source=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
version=$("$linux/cornu" --version | cut -d ' ' -f 2)

"${PYTHON:-python3}" -m venv tools
PATH=$work/tools/bin:$PATH
pip install --quiet --disable-pip-version-check auditwheel==6.4.2 patchelf==0.17.2.4 wheel==0.45.1

# The wheel has its libraries already; auditwheel checks that, and finds the oldest glibc.
pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir plain \
    --config-settings=cmake.define.CORNU_PREBUILT="$linux" "$source"
auditwheel repair --plat auto --wheel-dir "$target" plain/*.whl
wheel unpack plain/*.whl
package=$work/cornu-$version
mv "$package/cornu/_native" linux-native

mkdir windows-native
cp "$windows/cornu.exe" "$windows/libcornu.dll" "$windows/libmicrohttpd-12.dll" windows-native
cp -r "$windows/sysroot/licences" windows-native
x86_64-w64-mingw32-strip windows-native/*.exe windows-native/*.dll

cp -r windows-native "$package/cornu/_native"
sed -i 's/^Tag: .*/Tag: py3-none-win_amd64/' "$package"/*.dist-info/WHEEL
wheel pack --dest-dir "$target" "$package"

folder=cornu-$version-windows
cp -r windows-native "$folder"
cp -r "$windows/libcornu.dll.a" "$source/LICENSE" "$source/README.md" "$source/docs" \
    "$source/include" "$folder"
python -m zipfile --create "$target/$folder.zip" "$folder"

mkdir -p jar/cornu
python "$source/tools/bundle.py" jar/cornu "$linux/bindings/imagej/libcornu_jni.so" \
    --no-jbig linux-native/libcornu_no_jbig.so
find jar/cornu -name '*.so*' ! -name 'libcornu_jni.*' -printf '%f\n' >needs
mv needs jar/cornu/libcornu_jni.so.needs
x86_64-w64-mingw32-strip "$windows/bindings/imagej/cornu_jni.dll" -o jar/cornu/cornu_jni.dll
cp -r windows-native/licences jar/cornu/licences/windows
rm jar/cornu/licences/windows/libmicrohttpd*
cp "$linux/Cornu_.jar" "$target"
jar uf "$target/Cornu_.jar" -C jar .
