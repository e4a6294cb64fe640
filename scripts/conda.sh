# shellcheck shell=bash
# Packages from conda-forge, each set in a prefix of its own under build/. build.sh sources this file.

conda_client() {
    local client
    for client in micromamba mamba conda; do
        if have $client; then
            echo $client
            return
        fi
    done
    return 1
}

# provide PREFIX FILE PACKAGE...: installs the packages unless the prefix has the file. 77 says that there is no client.
provide() {
    [[ ! -e $1/$2 ]] || return 0
    local client
    if ! client=$(conda_client); then
        note "install micromamba, mamba or conda to get ${*:3} from conda-forge"
        return 77
    fi
    note "installing ${*:3} from conda-forge into $1"
    rm -rf "$1"
    if ! $client create -q -y -p "$1" --override-channels -c conda-forge "${@:3}" </dev/null >&2 || [[ ! -e $1/$2 ]]; then
        rm -rf "$1"
        note "$client could not install ${*:3}"
        return 1
    fi
}
