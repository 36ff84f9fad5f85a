package wakegraphtest

import (
	"errors"
	"path/filepath"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// writeKubeconfig states a config as a file that only its owner can read.
func writeKubeconfig(path string, c *rest.Config) error {
	if c.Host == "" {
		return errors.New("the config has no Host")
	}
	if c.Transport != nil {
		return errors.New("the config has a Transport, which another process cannot use")
	}
	server, _, err := rest.DefaultServerUrlFor(c)
	if err != nil {
		return err
	}
	// A kubeconfig's relative paths would start at its own directory.
	c = rest.CopyConfig(c)
	if err := rest.LoadTLSFiles(c); err != nil {
		return err
	}
	user := &api.AuthInfo{
		ClientCertificateData: c.CertData,
		ClientKeyData:         c.KeyData,
		Token:                 c.BearerToken,
		TokenFile:             c.BearerTokenFile,
		Username:              c.Username,
		Password:              c.Password,
		Impersonate:           c.Impersonate.UserName,
		ImpersonateGroups:     c.Impersonate.Groups,
		Exec:                  c.ExecProvider,
	}
	if user.TokenFile != "" {
		if user.TokenFile, err = filepath.Abs(user.TokenFile); err != nil {
			return err
		}
	}
	cluster := &api.Cluster{
		Server:                   server.String(),
		CertificateAuthorityData: c.CAData,
		TLSServerName:            c.ServerName,
		InsecureSkipTLSVerify:    c.Insecure,
	}
	return clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{"test": cluster},
		AuthInfos:      map[string]*api.AuthInfo{"test": user},
		Contexts:       map[string]*api.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	}, path)
}
