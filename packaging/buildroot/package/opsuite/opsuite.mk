################################################################################
#
# opsuite
#
################################################################################

# The source is the tree that this file lies in, so nothing is downloaded,
# and there is no hash.
OPSUITE_VERSION = 1.1.0
OPSUITE_SITE = $(BR2_EXTERNAL_OPSUITE_PATH)/../..
OPSUITE_SITE_METHOD = local
OPSUITE_OVERRIDE_SRCDIR_RSYNC_EXCLUSIONS = --exclude /build --exclude /node_modules
OPSUITE_LICENSE = GPL-2.0+
OPSUITE_LICENSE_FILES = LICENSE
OPSUITE_SUPPORTS_IN_SOURCE_BUILD = NO
OPSUITE_DEPENDENCIES = fmt libarchive libcap popt robin-map xxhash zlib zstd

OPSUITE_CONF_OPTS = \
	-DOPSUITE_COLLECTOR_ONLY=ON \
	-DOPSUITE_LIBBPF=OFF \
	-DOPSUITE_EBPF=$(if $(BR2_PACKAGE_OPSUITE_EBPF),ON,OFF) \
	-DOPSUITE_TRACEPOINTS=$(if $(BR2_PACKAGE_OPSUITE_TRACEPOINTS),ON,OFF) \
	-DOPSUITE_STATIC=$(if $(BR2_STATIC_LIBS),ON,OFF) \
	-DOPSUITE_PIE=$(if $(BR2_PIC_PIE),ON,OFF) \
	-DOPSUITE_PREFER_SHARED=ON

ifeq ($(BR2_PACKAGE_LIBSECCOMP),y)
OPSUITE_DEPENDENCIES += libseccomp
OPSUITE_CONF_OPTS += -DOPSUITE_SECCOMP=ON
else
OPSUITE_CONF_OPTS += -DOPSUITE_SECCOMP=OFF
endif

ifeq ($(BR2_PACKAGE_LIBPFM4),y)
OPSUITE_DEPENDENCIES += libpfm4
OPSUITE_CONF_OPTS += -DOPSUITE_LIBPFM=ON
else
OPSUITE_CONF_OPTS += -DOPSUITE_LIBPFM=OFF
endif

define OPSUITE_LINUX_CONFIG_FIXUPS
	$(call KCONFIG_ENABLE_OPT,CONFIG_PERF_EVENTS)
	$(call KCONFIG_ENABLE_OPT,CONFIG_KALLSYMS)
endef

# CMake has installed the unit, with a server's flags.
define OPSUITE_INSTALL_INIT_SYSTEMD
	$(SED) 's/ --events=.*/ --preset=field/' \
		$(TARGET_DIR)/usr/lib/systemd/system/oprofiled.service
endef

define OPSUITE_INSTALL_INIT_SYSV
	$(INSTALL) -D -m 0755 $(@D)/packaging/init/oprofiled \
		$(TARGET_DIR)/etc/init.d/S30oprofiled
	$(INSTALL) -D -m 0644 $(@D)/packaging/init/oprofiled.default \
		$(TARGET_DIR)/etc/default/oprofiled
endef

$(eval $(cmake-package))
