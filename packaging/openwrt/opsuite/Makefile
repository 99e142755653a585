include $(TOPDIR)/rules.mk

PKG_NAME:=opsuite
PKG_VERSION:=1.1.0
PKG_RELEASE:=1
PKG_LICENSE:=GPL-2.0-or-later
PKG_LICENSE_FILES:=LICENSE

# Only their headers are used.
PKG_BUILD_DEPENDS:=libfmt robin-map xxhash
PKG_CONFIG_DEPENDS:=CONFIG_OPSUITE_EBPF CONFIG_OPSUITE_SECCOMP CONFIG_OPSUITE_TRACEPOINTS

# The source is the tree that this file lies in. A feed reaches it through symbolic links.
OPSUITE_SOURCE?=$(realpath $(CURDIR)/../../..)
CMAKE_BINARY_SUBDIR:=build

include $(INCLUDE_DIR)/package.mk
include $(INCLUDE_DIR)/cmake.mk

define Package/opsuite
  SECTION:=devel
  CATEGORY:=Development
  TITLE:=The collector of the opsuite profiler
  DEPENDS:=@KERNEL_PERF_EVENTS +libstdcpp +libatomic +libpthread +libpopt +libcap +libzstd +zlib \
	+libarchive-noopenssl +OPSUITE_SECCOMP:libseccomp
endef

define Package/opsuite/description
  A system-wide sampling profiler with OProfile's commands. Reports are made on a workstation.
endef

define Package/opsuite/config
  if PACKAGE_opsuite
    config OPSUITE_EBPF
      bool "Name the handlers of interrupts by eBPF"
      default y
    config OPSUITE_SECCOMP
      bool "Filter the collector's system calls"
      depends on !arc
      default y
    config OPSUITE_TRACEPOINTS
      bool "Offer tracepoints, irq-time and the wakers of waits"
      default y
  endif
endef

define Package/opsuite/conffiles
/etc/default/oprofiled
endef

# OpenWrt has no libpfm4.
CMAKE_OPTIONS += \
	-DOPSUITE_COLLECTOR_ONLY=ON \
	-DOPSUITE_LIBBPF=OFF \
	-DOPSUITE_LIBPFM=OFF \
	-DOPSUITE_PREFER_SHARED=ON \
	-DOPSUITE_EBPF=$(if $(CONFIG_OPSUITE_EBPF),ON,OFF) \
	-DOPSUITE_SECCOMP=$(if $(CONFIG_OPSUITE_SECCOMP),ON,OFF) \
	-DOPSUITE_TRACEPOINTS=$(if $(CONFIG_OPSUITE_TRACEPOINTS),ON,OFF)

define Build/Prepare
	$(INSTALL_DIR) $(PKG_BUILD_DIR)
	$(CP) $(addprefix $(OPSUITE_SOURCE)/,CMakeLists.txt LICENSE daemon doc libop libpp libutil++ packaging utils) $(PKG_BUILD_DIR)/
endef

define Package/opsuite/install
	$(INSTALL_DIR) $(1)/usr/bin $(1)/usr/libexec $(1)/etc/init.d $(1)/etc/default
	$(INSTALL_BIN) $(PKG_INSTALL_DIR)/usr/bin/* $(1)/usr/bin/
	$(INSTALL_BIN) $(PKG_BUILD_DIR)/packaging/init/oprofiled $(1)/usr/libexec/oprofiled-init
	$(INSTALL_DATA) $(PKG_BUILD_DIR)/packaging/init/oprofiled.default $(1)/etc/default/oprofiled
	$(INSTALL_BIN) ./files/oprofiled.init $(1)/etc/init.d/oprofiled
endef

$(eval $(call BuildPackage,opsuite))
