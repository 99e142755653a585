include $(TOPDIR)/rules.mk

PKG_NAME:=robin-map
PKG_VERSION:=1.2.1
PKG_RELEASE:=1
PKG_LICENSE:=MIT
PKG_LICENSE_FILES:=LICENSE

PKG_SOURCE:=$(PKG_NAME)-$(PKG_VERSION).tar.gz
PKG_SOURCE_URL:=https://codeload.github.com/Tessil/robin-map/tar.gz/v$(PKG_VERSION)?
PKG_HASH:=2b54d2c1de2f73bea5c51d5dcbd64813a08caf1bfddcfdeee40ab74e9599e8e3

include $(INCLUDE_DIR)/package.mk

define Package/robin-map
  SECTION:=libs
  CATEGORY:=Libraries
  TITLE:=Hash maps for C++, as headers only
  URL:=https://github.com/Tessil/robin-map
  BUILDONLY:=1
endef

Build/Configure:=
Build/Compile:=

define Build/InstallDev
	$(INSTALL_DIR) $(1)/usr/include/tsl
	$(INSTALL_DATA) $(PKG_BUILD_DIR)/include/tsl/*.h $(1)/usr/include/tsl/
endef

$(eval $(call BuildPackage,robin-map))
