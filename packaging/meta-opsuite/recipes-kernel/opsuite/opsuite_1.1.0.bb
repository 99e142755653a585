SUMMARY = "The collector of the opsuite profiler"
DESCRIPTION = "A system-wide sampling profiler with OProfile's commands. Reports are made on a workstation."
SECTION = "devel"
LICENSE = "GPL-2.0-or-later"
LIC_FILES_CHKSUM = "file://LICENSE;md5=b234ee4d69f5fce4486a80fdaf4a4263"

DEPENDS = "fmt libarchive libcap popt robin-map xxhash zlib zstd"

inherit cmake externalsrc systemd update-rc.d

EXTERNALSRC = "${OPSUITE_SOURCE}"
EXTERNALSRC_SYMLINKS = ""

# meta-oe builds libpfm4 only for aarch64 and powerpc64. It is loaded on demand, so the package must name it.
PACKAGECONFIG ??= "ebpf tracepoints ${@bb.utils.filter('DISTRO_FEATURES', 'seccomp', d)}"
PACKAGECONFIG[ebpf] = "-DOPSUITE_EBPF=ON,-DOPSUITE_EBPF=OFF"
PACKAGECONFIG[libpfm] = "-DOPSUITE_LIBPFM=ON,-DOPSUITE_LIBPFM=OFF,libpfm4,libpfm4"
PACKAGECONFIG[seccomp] = "-DOPSUITE_SECCOMP=ON,-DOPSUITE_SECCOMP=OFF,libseccomp"
PACKAGECONFIG[tracepoints] = "-DOPSUITE_TRACEPOINTS=ON,-DOPSUITE_TRACEPOINTS=OFF"

EXTRA_OECMAKE = "-DOPSUITE_COLLECTOR_ONLY=ON -DOPSUITE_LIBBPF=OFF -DOPSUITE_PREFER_SHARED=ON"

INITSCRIPT_NAME = "oprofiled"
INITSCRIPT_PARAMS = "defaults 30"
SYSTEMD_SERVICE:${PN} = "oprofiled.service"

do_install:append() {
    install -D -m 0755 ${S}/packaging/init/oprofiled ${D}${sysconfdir}/init.d/oprofiled
    install -D -m 0644 ${S}/packaging/init/oprofiled.default ${D}${sysconfdir}/default/oprofiled

    # CMake puts the unit below the prefix, which is systemd's place only with usrmerge.
    sed 's/ --events=.*/ --preset=field/' ${D}${prefix}/lib/systemd/system/oprofiled.service > ${B}/oprofiled.service
    rm -r ${D}${prefix}/lib
    install -D -m 0644 ${B}/oprofiled.service ${D}${systemd_system_unitdir}/oprofiled.service

    rm -r ${D}${datadir}
}

CONFFILES:${PN} = "${sysconfdir}/default/oprofiled"
RCONFLICTS:${PN} = "oprofile"
