include $(BR2_EXTERNAL_OPSUITE_PATH)/package/opsuite/opsuite.mk
include $(BR2_EXTERNAL_OPSUITE_PATH)/package/robin-map/robin-map.mk
