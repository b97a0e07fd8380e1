config:
  cloud:manifests: ./cloud.yaml
encryptionsalt: v1:pUMg9pln+uI=:v1:7wM2l7WfJuC815FR:h3pbMce3VpFkfQOQCQ73Dr5USK/NKQ==
