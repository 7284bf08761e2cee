#!/bin/sh
# install.sh make|tarball|deb|cargo: installs Ferry by that method, then builds and runs the example as a non-root user.
# Needs root, and `make dist` to have run.
set -eu
checkout=$SOURCE/../..
home=$(mktemp -d) && chmod 755 "$home"
trap 'rm -rf "$home"' EXIT
case $1 in
make)
    make -s -C "$checkout" install PREFIX='/my ferry' DESTDIR="$home"
    PATH="$home/my ferry/bin:$PATH"
    ;;
tarball)
    tar -xf "$TREE"/dist/ferry-*.tar.gz -C "$home" --strip-components=1
    PATH=$home/bin:$PATH
    ;;
deb)
    unshare --mount sh "$0" deb-in-namespace
    exit
    ;;
deb-in-namespace)
    # dpkg writes to overlays, which are discarded with the namespace.
    for directory in /etc /usr /var; do
        mkdir -p "upper$directory" "work$directory"
        mount -t overlay overlay -o "lowerdir=$directory,upperdir=$PWD/upper$directory,workdir=$PWD/work$directory" $directory
    done
    dpkg --no-triggers --install "$TREE"/dist/ferry-mpi_*.deb
    PATH=/usr/sbin:/usr/bin:/sbin:/bin
    update-alternatives --query mpi | grep '^Value: /usr/lib/ferry/'
    pkg-config --libs mpi | grep /usr/lib/ferry/
    ;;
cargo)
    # --debug only saves time: the libraries are bundled in the same way.
    cargo install --quiet --locked --debug --git "file://$(cd "$checkout" && pwd)" --root "$home" ferry-mpi
    PATH=$home/bin:$PATH
    ;;
esac
install -d -o nobody "$home/user"
cp "$checkout/examples/halo.c" "$home/user"
cd "$home/user"
setpriv --reuid=nobody --regid=nogroup --clear-groups env -i HOME="$PWD" PATH="$PATH" \
    sh -c "mpicc halo.c -o halo -lm && mpiexec -n $RANKS ./halo 20" | grep "$RANKS ranks.*: correct"
if [ "$1" = deb-in-namespace ]; then
    dpkg --no-triggers --remove ferry-mpi
    [ ! -e /usr/lib/ferry ] && ! update-alternatives --query mpi 2>&1 | grep ferry
fi
