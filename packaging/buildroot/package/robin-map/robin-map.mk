################################################################################
#
# robin-map
#
################################################################################

ROBIN_MAP_VERSION = 1.2.1
ROBIN_MAP_SITE = $(call github,Tessil,robin-map,v$(ROBIN_MAP_VERSION))
ROBIN_MAP_LICENSE = MIT
ROBIN_MAP_LICENSE_FILES = LICENSE
ROBIN_MAP_INSTALL_STAGING = YES
ROBIN_MAP_INSTALL_TARGET = NO

define ROBIN_MAP_INSTALL_STAGING_CMDS
	mkdir -p $(STAGING_DIR)/usr/include/tsl
	$(INSTALL) -m 0644 $(@D)/include/tsl/*.h $(STAGING_DIR)/usr/include/tsl
endef

$(eval $(generic-package))
