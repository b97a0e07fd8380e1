config:
  cloud:manifests: ./cloud.yaml
encryptionsalt: v1:yK4TjkN91Xw=:v1:z5Pv/KRV4MaELB5l:+SdjP0qyfTvh9eASyOyAYeLjXpL0aQ==
