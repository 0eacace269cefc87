image:
  repository: my-registry/dmo-service
secret: dmo-settings
tls:
  secret: dmo-tls
