SUMMARY = "Hash maps for C++, as headers only"
HOMEPAGE = "https://github.com/Tessil/robin-map"
SECTION = "libs"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://LICENSE;md5=7d9128c23e4bdb36bdceedce604442e0"

# destsuffix unpacks it where every release of Yocto looks by default.
SRC_URI = "git://github.com/Tessil/robin-map.git;protocol=https;branch=master;destsuffix=${BP}"
SRCREV = "bd14e6830a1474fed9d2d03f5c3b0683d818d540"

do_configure[noexec] = "1"
do_compile[noexec] = "1"

do_install() {
    install -d ${D}${includedir}/tsl
    install -m 0644 ${S}/include/tsl/*.h ${D}${includedir}/tsl
}

ALLOW_EMPTY:${PN} = "1"
