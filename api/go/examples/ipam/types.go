package ipam

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is that of the kinds in crds.yaml.
var GroupVersion = schema.GroupVersion{Group: "ipam.example.com", Version: "v1"}

// AddToScheme registers the kinds.
func AddToScheme(scheme *runtime.Scheme) {
	scheme.AddKnownTypes(GroupVersion, &Pool{}, &PoolList{}, &Claim{}, &ClaimList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
}

// A Pool has addresses to give out.
type Pool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              PoolSpec   `json:"spec"`
	Status            PoolStatus `json:"status,omitempty"`
}

// PoolSpec lists a pool's addresses.
type PoolSpec struct {
	Addresses []string `json:"addresses"`
}

// PoolStatus maps the name of each bound claim to its address.
type PoolStatus struct {
	Claims map[string]string `json:"claims,omitempty"`
}

// A Claim asks for one address.
type Claim struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              ClaimSpec   `json:"spec"`
	Status            ClaimStatus `json:"status,omitempty"`
}

// ClaimSpec names a pool in the claim's namespace.
type ClaimSpec struct {
	Pool string `json:"pool"`
}

// ClaimStatus has the claim's address, or the reason why it has none.
type ClaimStatus struct {
	Address string `json:"address,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// PoolList is a list of pools.
type PoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []Pool `json:"items"`
}

// ClaimList is a list of claims.
type ClaimList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []Claim `json:"items"`
}

// DeepCopyObject implements runtime.Object.
func (p *Pool) DeepCopyObject() runtime.Object {
	return &Pool{
		TypeMeta:   p.TypeMeta,
		ObjectMeta: *p.ObjectMeta.DeepCopy(),
		Spec:       PoolSpec{Addresses: slices.Clone(p.Spec.Addresses)},
		Status:     PoolStatus{Claims: maps.Clone(p.Status.Claims)},
	}
}

// DeepCopyObject implements runtime.Object.
func (c *Claim) DeepCopyObject() runtime.Object {
	return &Claim{TypeMeta: c.TypeMeta, ObjectMeta: *c.ObjectMeta.DeepCopy(), Spec: c.Spec, Status: c.Status}
}

// DeepCopyObject implements runtime.Object.
func (l *PoolList) DeepCopyObject() runtime.Object {
	out := &PoolList{TypeMeta: l.TypeMeta, ListMeta: *l.ListMeta.DeepCopy()}
	for i := range l.Items {
		out.Items = append(out.Items, *l.Items[i].DeepCopyObject().(*Pool))
	}
	return out
}

// DeepCopyObject implements runtime.Object.
func (l *ClaimList) DeepCopyObject() runtime.Object {
	out := &ClaimList{TypeMeta: l.TypeMeta, ListMeta: *l.ListMeta.DeepCopy()}
	for i := range l.Items {
		out.Items = append(out.Items, *l.Items[i].DeepCopyObject().(*Claim))
	}
	return out
}
